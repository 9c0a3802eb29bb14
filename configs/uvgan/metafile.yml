Collections:
  - Name: UV-GAN
    README: README.md
    Paper:
      Title: "UV-GAN: Adversarial Facial UV Map Completion for Pose-invariant Face Recognition"
Models:
  - Name: ablation_a
    In Collection: UV-GAN
    Config: configs/uvgan/ablation_a.py
  - Name: ablation_b
    In Collection: UV-GAN
    Config: configs/uvgan/ablation_b.py
  - Name: ablation_c
    In Collection: UV-GAN
    Config: configs/uvgan/ablation_c.py
  - Name: ablation_d
    In Collection: UV-GAN
    Config: configs/uvgan/ablation_d.py
  - Name: ablation_e
    In Collection: UV-GAN
    Config: configs/uvgan/ablation_e.py
  - Name: completer
    In Collection: UV-GAN
    Config: configs/uvgan/completer.py
  - Name: uvgan_3dmd
    In Collection: UV-GAN
    Config: configs/uvgan/uvgan_3dmd.py
  - Name: uvgan_default
    In Collection: UV-GAN
    Config: configs/uvgan/uvgan_default.py
    Weights: uvkit/weights/uvgan.safetensors
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: UV completion
        Dataset: London test people
        Metrics:
          PSNR at profile: 25.5
          SSIM at profile: 0.805
  - Name: uvgan_multipie
    In Collection: UV-GAN
    Config: configs/uvgan/uvgan_multipie.py
  - Name: uvgan_synthetic
    In Collection: UV-GAN
    Config: configs/uvgan/uvgan_synthetic.py
  - Name: uvgan_wilduv
    In Collection: UV-GAN
    Config: configs/uvgan/uvgan_wilduv.py
