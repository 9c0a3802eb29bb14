"""`uvkit app`."""

from argparse import Namespace, _SubParsersAction

from uvkit.cli.options import add_pipeline_options, pipeline_options, positive


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("app", help="make and pose heads in the browser")
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach")
    parser.add_argument("--port", type=positive, default=7860, metavar="N", help="default: 7860")
    add_pipeline_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from uvkit.plugins import require

    require("nicegui", "app")
    from uvkit.app import serve

    serve(options.host, options.port, pipeline_options(options))
