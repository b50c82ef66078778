Import:
  - configs/baseline/metafile.yml
  - configs/caj/metafile.yml
  - configs/cmcc/metafile.yml
  - configs/custom/metafile.yml
  - configs/fast/metafile.yml
  - configs/groupnet/metafile.yml
  - configs/hybrid_token/metafile.yml
