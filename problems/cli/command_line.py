"""The command line that repeats a run."""

import shlex

from typer import Context


def command_line(context: Context) -> str:
    """Return the running command with its defaults spelled out, quoted for a POSIX shell."""
    arguments: list[str] = []
    options: list[str] = []
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is None or value is False:
                continue
            if parameter.param_type_name == "argument":
                arguments.append(str(value))
            else:
                options += [parameter.opts[0]] if value is True else [parameter.opts[0], str(value)]
    dashed = any(argument.startswith("-") for argument in arguments)
    words = [*options, "--", *arguments] if dashed else [*arguments, *options]
    return shlex.join(["ftpl", str(context.info_name), *words])
