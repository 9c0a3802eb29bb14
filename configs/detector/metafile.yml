Collections:
  - Name: Centre detector
    README: README.md
Models:
  - Name: centre
    In Collection: Centre detector
    Config: configs/detector/centre.py
    Weights: uvkit/weights/detector.safetensors
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Face detection
        Dataset: London test people
        Metrics:
          Photos that give a head (%): 100
