_base_ = "uvkit::pipelines/default.py"

custom_imports = dict(imports=["flat_fill"])
completer = dict(type="flat_fill")
