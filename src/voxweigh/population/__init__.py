"""The examiner's reference speakers: listed, put in a case's conditions, fitted and validated."""
