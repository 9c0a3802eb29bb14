"""The mmengine registries of scope `uvkit`. Each imports its package when it is first asked for an entry."""

import mmengine.registry as root
from mmengine.registry import Registry


def _registry(name: str, package: str, parent: Registry | None = None) -> Registry:
    return Registry(name, scope="uvkit", parent=parent, locations=[f"uvkit.{package}"])


DETECTORS = _registry("detector", "detectors")
LANDMARKERS = _registry("landmarker", "landmarkers")
HEAD_MODELS = _registry("head model", "head_models")
FITTERS = _registry("fitter", "fitters")
RENDERERS = _registry("renderer", "renderers")
COMPLETERS = _registry("completer", "completers")
GENERATORS = _registry("generator", "generators")
FACE_GENERATORS = _registry("face generator", "face_generators")
DISCRIMINATORS = _registry("discriminator", "discriminators")
LOSSES = _registry("loss", "losses")
RECOGNISERS = _registry("recogniser", "recognisers")
MATCHERS = _registry("matcher", "matchers")

# What the Runner builds.
MODELS = _registry("model", "models", root.MODELS)
DATASETS = _registry("dataset", "datasets", root.DATASETS)
HOOKS = _registry("hook", "engine", root.HOOKS)
TRANSFORMS = _registry("transform", "datasets", root.TRANSFORMS)
OPTIMIZERS = _registry("optimizer", "engine", root.OPTIMIZERS)
METRICS = _registry("metric", "evaluation", root.METRICS)

# mmengine warns about each of these that a scope lacks, though we add nothing to them.
_INHERITED = [
    Registry(parent.name, scope="uvkit", parent=parent, locations=["uvkit"])
    for parent in (
        root.DATA_SAMPLERS,
        root.EVALUATOR,
        root.FUNCTIONS,
        root.LOG_PROCESSORS,
        root.LOOPS,
        root.MODEL_WRAPPERS,
        root.OPTIM_WRAPPERS,
        root.OPTIM_WRAPPER_CONSTRUCTORS,
        root.PARAM_SCHEDULERS,
        root.VISBACKENDS,
        root.VISUALIZERS,
    )
]

COMPONENTS = {
    "detectors": DETECTORS,
    "landmarkers": LANDMARKERS,
    "head_models": HEAD_MODELS,
    "fitters": FITTERS,
    "renderers": RENDERERS,
    "completers": COMPLETERS,
    "generators": GENERATORS,
    "face_generators": FACE_GENERATORS,
    "discriminators": DISCRIMINATORS,
    "losses": LOSSES,
    "recognisers": RECOGNISERS,
    "matchers": MATCHERS,
}
