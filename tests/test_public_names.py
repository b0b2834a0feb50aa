import inspect
import typing

import voxweigh


def own_classes(annotation):
    """The package's classes in an annotation such as `list[Model] | None`."""
    origin = typing.get_origin(annotation) or annotation
    if inspect.isclass(origin) and origin.__module__.startswith("voxweigh"):
        yield origin
    for argument in typing.get_args(annotation):
        yield from own_classes(argument)


def test_every_type_that_a_public_function_returns_is_public():
    public = [getattr(voxweigh, name) for name in voxweigh.__all__]
    returned = {
        kind
        for function in filter(inspect.isfunction, public)
        for kind in own_classes(inspect.signature(function, eval_str=True).return_annotation)
    }
    assert voxweigh.Comparison in returned
    assert not {f"{kind.__module__}.{kind.__name__}" for kind in returned if kind not in public}
