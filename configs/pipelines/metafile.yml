Collections:
  - Name: Reconstruction
    README: README.md
Models:
  - Name: default
    In Collection: Reconstruction
    Config: configs/pipelines/default.py
