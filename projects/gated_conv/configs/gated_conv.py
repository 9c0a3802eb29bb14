# Trains with no download. For real faces, start from "uvkit::uvgan/uvgan_default.py" or "uvkit::uvgan/uvgan_wilduv.py".
_base_ = "uvkit::uvgan/uvgan_synthetic.py"

custom_imports = dict(imports=["gated_conv"])
model = dict(generator=dict(type="gated_conv"))
