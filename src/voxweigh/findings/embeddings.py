"""The sentences of findings on embeddings that were made elsewhere."""


def no_embedding(name: str, example: str) -> str:
    return (
        f"{name[:200]!r} names no embedding, or could name another's. Write the names as the "
        f"embeddings have them, such as {example[:200]!r}."
    )


def empty_embedding(name: str) -> str:
    return f"{name}: its embedding is all zeros, or is not finite. Check that recording."


def same_embedding(first: str, second: str) -> str:
    return f"{first} and {second} are one embedding, so one recording. Use each only once."
