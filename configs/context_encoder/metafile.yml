Collections:
  - Name: Context Encoder
    README: README.md
    Paper:
      Title: "Context Encoders: Feature Learning by Inpainting"
Models:
  - Name: context_encoder_default
    In Collection: Context Encoder
    Config: configs/context_encoder/context_encoder_default.py
    Weights: uvkit/weights/context_encoder.safetensors
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: UV completion
        Dataset: London test people
        Metrics:
          PSNR at profile: 22.4
          SSIM at profile: 0.647
  - Name: context_encoder_wilduv
    In Collection: Context Encoder
    Config: configs/context_encoder/context_encoder_wilduv.py
