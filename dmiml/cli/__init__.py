"""The `dmiml` command. Each subcommand imports the numerical libraries only when it runs."""

import logging
import os
import sys
from importlib import import_module

import click

from dmiml import __version__
from dmiml.errors import DmimlError, SettingError

COMMANDS = ("fetch", "info", "discretize", "select", "entropy", "evaluate", "plot", "report", "paper", "methods")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"dmiml.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except SettingError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (DmimlError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("out of memory. Try fewer --jobs, --bins or columns.") from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. The same command resumes from the jobs that finished.", err=True)
            os._exit(130)  # a normal exit would wait for threads that are inside kernels


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="dmiml")
def cli() -> None:
    """Rank the features of multi-label data, and benchmark the ranking methods."""


def main() -> None:
    handler = logging.StreamHandler(sys.stderr)
    log = logging.getLogger("dmiml")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    cli(prog_name="dmiml")
