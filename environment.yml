# conda env create -f environment.yml && conda activate chapter17
name: chapter17
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - -r requirements.txt
      - -e .
