from theorycheck.cli.options import OutputOptions


def command(output: OutputOptions) -> None:
    """List the theorems of the catalogue."""
    from theorycheck import catalogue
    from theorycheck.formats.tables import table

    rows = [
        {"id": x.id, "setting": x.setting, "expect": x.expect, "title": x.doc.partition("\n")[0]}
        for x in catalogue.theorems().values()
    ]
    output.emit(rows, lambda: table(list(rows[0]), (list(row.values()) for row in rows)))
