# The HSE MobileNet, converted to ONNX from GitHub av-savchenko/HSE_FaceRec_tf.
teacher = dict(
    type="onnx",
    weights="models/hse-mobilenet/hse_mobilenet.onnx",
    size=224,
    value_range=(0, 1),
    box=dict(zoom=1.6, lift=0.17, width=1.35),
)
