Collections:
  - Name: Fitting
    README: README.md
Models:
  - Name: aflw2000
    In Collection: Fitting
    Config: configs/fitting/aflw2000.py
  - Name: cfp
    In Collection: Fitting
    Config: configs/fitting/cfp.py
    Results:
      - Task: Face alignment
        Dataset: CFP profiles
        Metrics:
          Median landmark error (%): 3.4
  - Name: london
    In Collection: Fitting
    Config: configs/fitting/london.py
  - Name: scan
    In Collection: Fitting
    Config: configs/fitting/scan.py
