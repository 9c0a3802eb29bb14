Import:
  - configs/detector/metafile.yml
  - configs/landmarker/metafile.yml
  - configs/pipelines/metafile.yml
