Collections:
  - Name: Dense landmarks
    README: README.md
Models:
  - Name: dense
    In Collection: Dense landmarks
    Config: configs/landmarker/dense.py
  - Name: dense_round2
    In Collection: Dense landmarks
    Config: configs/landmarker/dense_round2.py
    Weights: uvkit/weights/landmarker.safetensors
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Face alignment
        Dataset: London test people
        Metrics:
          Frontal landmark error (% of the eye span): 1.7
