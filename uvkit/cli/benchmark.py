"""`uvkit benchmark`."""

import json
from argparse import Namespace, _SubParsersAction
from dataclasses import asdict
from pathlib import Path

from uvkit.cli.messages import printable
from uvkit.cli.options import add_batch_size, add_pipeline_options, pipeline_options, positive


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("benchmark", help="measure time and memory by stage; with --engine, beside torch")
    parser.add_argument("photos", nargs="*", type=Path, metavar="PHOTO", help="default: a small and a large render")
    parser.add_argument("--completer", metavar="NAME")
    parser.add_argument("--texture-size", type=int, metavar="N")
    parser.add_argument("--repeats", type=positive, default=5, metavar="N", help="default: 5")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_pipeline_options(parser)
    add_batch_size(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from uvkit.apis import Reconstructor
    from uvkit.apis.benchmark import inputs, measure, textures_a_second

    given, files, rows = (
        pipeline_options(options, "completer", "texture_size", "batch_size"),
        inputs(options.photos),
        [],
    )
    back_ends = {"torch": ""} | ({str(options.engine): options.engine} if options.engine else {})
    for back_end, engine in back_ends.items():
        given["engine"] = engine
        reconstructor = Reconstructor(**given)
        for name, data in files.items():
            costs = measure(reconstructor, name, data, options.repeats)
            rows += [{"back_end": back_end, "input": name, "stage": k, **asdict(cost)} for k, cost in costs.items()]
            if not options.json:
                print(printable(f"{name}, on {back_end}"))
                for stage, cost in costs.items():
                    print(f"  {stage:<18} {cost.milliseconds:8.1f} ms {cost.megabytes:6.0f} MB")
                print(f"  {textures_a_second(costs):.1f} textures a second, from decoded photos")
    if options.json:
        print(json.dumps(rows))
