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
  - Name: ostec_encoder
    In Collection: OSTeC
    Config: configs/ostec/encoder.py
  - Name: ostec_fast
    In Collection: OSTeC
    Config: configs/ostec/fast.py
  - Name: ostec_london_recognition
    In Collection: OSTeC
    Config: configs/ostec/london_recognition.py
  - Name: ostec_mobile_stylegan
    In Collection: OSTeC
    Config: configs/ostec/mobile_stylegan.py
  - Name: ostec_multipie_recognition
    In Collection: OSTeC
    Config: configs/ostec/multipie_recognition.py
  - Name: ostec_paper
    In Collection: OSTeC
    Config: configs/ostec/paper.py
