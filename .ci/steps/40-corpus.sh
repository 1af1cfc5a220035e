# Where public documents and tables lie beside the project, test/corpus compares our reading with other programs'.
need_packages poppler-utils libreoffice-writer libreoffice-calc libreoffice-impress python3

if [ -d ../shared/corpus ]; then
  CORPUS=$(realpath ../shared)
  export CORPUS
else
  echo 'No corpus is here, so its comparisons are skipped.'
fi
