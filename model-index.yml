Import:
  - configs/context_encoder/metafile.yml
  - configs/detector/metafile.yml
  - configs/fitting/metafile.yml
  - configs/landmarker/metafile.yml
  - configs/ostec/metafile.yml
  - configs/pipelines/metafile.yml
  - configs/recognition/metafile.yml
  - configs/uvgan/metafile.yml
