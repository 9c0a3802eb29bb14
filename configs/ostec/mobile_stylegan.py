# The fast default with MobileStyleGAN from your own files.
_base_ = "fast.py"

completer = dict(projection=dict(generator=dict(type="mobile_stylegan", weights="models/mobile_stylegan")))
