Collections:
  - Name: Recognition across poses
    README: README.md
    Paper:
      Title: "UV-GAN: Adversarial Facial UV Map Completion for Pose-invariant Face Recognition"
Models:
  - Name: recognition_casia_arcface
    In Collection: Recognition across poses
    Config: configs/recognition/casia_arcface.py
  - Name: recognition_casia_centre
    In Collection: Recognition across poses
    Config: configs/recognition/casia_centre.py
  - Name: recognition_casia_softmax
    In Collection: Recognition across poses
    Config: configs/recognition/casia_softmax.py
  - Name: recognition_casia_softmax_uv
    In Collection: Recognition across poses
    Config: configs/recognition/casia_softmax_uv.py
  - Name: recognition_casia_sphere
    In Collection: Recognition across poses
    Config: configs/recognition/casia_sphere.py
  - Name: recognition_cfp
    In Collection: Recognition across poses
    Config: configs/recognition/cfp.py
  - Name: recognition_cfp_dlib
    In Collection: Recognition across poses
    Config: configs/recognition/cfp_dlib.py
  - Name: recognition_cfp_shape
    In Collection: Recognition across poses
    Config: configs/recognition/cfp_shape.py
  - Name: recognition_cfp_teacher
    In Collection: Recognition across poses
    Config: configs/recognition/cfp_teacher.py
  - Name: recognition_insightface_bin
    In Collection: Recognition across poses
    Config: configs/recognition/insightface_bin.py
  - Name: recognition_lfw
    In Collection: Recognition across poses
    Config: configs/recognition/lfw.py
  - Name: recognition_london
    In Collection: Recognition across poses
    Config: configs/recognition/london.py
  - Name: recognition_mobile_default
    In Collection: Recognition across poses
    Config: configs/recognition/mobile_default.py
    Weights: uvkit/weights/recogniser.safetensors
    Metadata:
      Training Resources: 1 CPU core
    Results:
      - Task: Face verification
        Dataset: CFP-FP
        Metrics:
          Accuracy, direct (%): 93.1
          Accuracy, blend (%): 92.5
  - Name: recognition_mobile_no_poses
    In Collection: Recognition across poses
    Config: configs/recognition/mobile_no_poses.py
    Results:
      - Task: Face verification
        Dataset: CFP-FP
        Metrics:
          Accuracy, direct (%): 93.2
  - Name: recognition_ms1m_softmax
    In Collection: Recognition across poses
    Config: configs/recognition/ms1m_softmax.py
  - Name: recognition_multipie
    In Collection: Recognition across poses
    Config: configs/recognition/multipie.py
  - Name: recognition_thresholds
    In Collection: Recognition across poses
    Config: configs/recognition/thresholds.py
  - Name: recognition_vggface2_poses
    In Collection: Recognition across poses
    Config: configs/recognition/vggface2_poses.py
  - Name: recognition_vggface2_softmax
    In Collection: Recognition across poses
    Config: configs/recognition/vggface2_softmax.py
