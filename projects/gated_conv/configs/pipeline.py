_base_ = "uvkit::pipelines/default.py"

custom_imports = dict(imports=["gated_conv"])
completer = dict(type="gated_conv")
