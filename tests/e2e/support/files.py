"""Writes files for `isotrope load`, and reads back what it stored."""

import io

import numpy as np


def npy(array, **options):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, np.asanyarray(array), **options)
    return buffer.getvalue()


def writer(folder):
    """`write(file_name, text_or_bytes)`, which returns the path."""

    def write(file_name, content):
        path = folder / file_name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def stored(cli, name, *flags):
    return {row["id"]: row for row in cli.json("scroll", name, "--all", "--vectors", *flags)}


def stored_matrix(cli, name):
    rows = stored(cli, name)
    return np.array([rows[str(i)]["vector"] for i in range(len(rows))], np.float32)


def loaded(cli, name, *args):
    """Loads a file, and returns the collection as {id: (vector, text, payload)}."""
    cli("load", name, *args)
    return {i: (r["vector"], r["text"], r["payload"]) for i, r in stored(cli, name).items()}


def refusal(cli, *args, command="load", **options):
    result = cli.run(command, *args, **options)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    return result.stderr


def saved_otherwise(text, separator=None):
    """The same text file as other programs save it, by name. A table's has a `separator`."""
    yield "byte-order mark", "\ufeff" + text
    yield "windows", text.replace("\n", "\r\n")
    yield "blank rows", "\n" + text.replace("\n", "\n\n", 2) + "\n \n"
    if separator:
        yield "old mac", text.replace("\n", "\r")
        yield "title", "Exported vectors\n\n" + text
        yield "empty cells", text.replace("\n", separator * 2 + "\n") + separator * 2 + "\n"
