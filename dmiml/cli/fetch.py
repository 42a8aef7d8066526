import click

from dmiml.errors import DmimlError, SettingError


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME|URL]...")
@click.option("--all", "everything", is_flag=True, help="Fetch every data set of the source.")
@click.option("--list", "listing", is_flag=True, help="List the source's data sets, and which are on disk.")
@click.option("--source", type=click.Choice(["mulan", "keel"]), default="mulan", show_default=True)
@click.option("--splits", is_flag=True, help="Also fetch Mulan's own train and test files.")
def fetch(names: tuple[str, ...], everything: bool, listing: bool, source: str, splits: bool) -> None:
    """Download data sets, and print where they are.

    Other commands fetch what they need, so this is for working offline later. DMIML_DATA sets where files go.
    DMIML_MIRROR and DMIML_KEEL_MIRROR name a folder or URL to fetch from in place of the usual one.
    """
    if bool(names) + everything + listing != 1:
        raise SettingError("give either names or URLs, or --all, or --list.")
    from dmiml.data import catalogue, download

    prefix = "keel:" if source == "keel" else ""
    offered = list(catalogue.KEEL if prefix else catalogue.MULAN)
    if listing:
        for name in offered:
            state = "on disk" if download.on_disk(prefix + name) else "not fetched"
            click.echo(f"{prefix + name:<15}{catalogue.DOMAINS[name]:<25}{state}")
        for name, domain in catalogue.BUILT_IN.items():
            click.echo(f"{name:<15}{domain:<25}built in")
        return

    failures = []
    for name in names or offered:  # one that fails does not keep the others from arriving
        if name.lower() in catalogue.BUILT_IN:
            click.echo(f"{name} is built in, and needs no download.", err=True)
            continue
        try:
            for path in download.fetch(name if ":" in name else prefix + name, splits):
                click.echo(path)
        except DmimlError as error:
            failures.append(str(error))
    if failures:
        raise DmimlError("\n".join(failures))
