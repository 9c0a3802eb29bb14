Collections:
  - Name: Dense landmarks
    README: configs/landmarker/README.md
Models:
  - Name: dense
    In Collection: Dense landmarks
    Config: configs/landmarker/dense.py
    Weights: uvkit/weights/landmarker.safetensors
    Metadata:
      Training Resources: 2 CPU cores
