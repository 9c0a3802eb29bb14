Collections:
  - Name: OSTeC
    README: README.md
    Paper:
      Title: "OSTeC: One-Shot Texture Completion"
Models:
  - Name: ostec_cfp_recognition
    In Collection: OSTeC
    Config: configs/ostec/cfp_recognition.py
  - Name: ostec_compact_generator
    In Collection: OSTeC
    Config: configs/ostec/compact_generator.py
    Weights: uvkit/weights/face_generator.safetensors
    Metadata:
      Training Resources: 1 CPU core
  - Name: ostec_encoder
    In Collection: OSTeC
    Config: configs/ostec/encoder.py
  - Name: ostec_fast
    In Collection: OSTeC
    Config: configs/ostec/fast.py
    Results:
      - Task: UV completion
        Dataset: London test people
        Metrics:
          PSNR at profile: 23.5
          SSIM at profile: 0.786
          Likeness from a profile (%): 75
  - Name: ostec_london_recognition
    In Collection: OSTeC
    Config: configs/ostec/london_recognition.py
  - Name: ostec_mobile_stylegan
    In Collection: OSTeC
    Config: configs/ostec/mobile_stylegan.py
    Results:
      - Task: UV completion
        Dataset: London test people
        Metrics:
          PSNR at profile: 23.5
          SSIM at profile: 0.784
          Likeness from a profile (%): 75
  - Name: ostec_multipie_recognition
    In Collection: OSTeC
    Config: configs/ostec/multipie_recognition.py
  - Name: ostec_paper
    In Collection: OSTeC
    Config: configs/ostec/paper.py
