# The conformance suite needs a newer Node than the oldest that we support, so the tests run there too.
micromamba create --quiet --yes --prefix "$scratch/node24" --channel conda-forge nodejs=24 >/dev/null
(
  export PATH="$scratch/node24/bin:$PATH"
  node --version
  TMPDIR=$scratch bash test/conformance/run.sh
  # The corpus reads the same on any Node, and is slow.
  CORPUS= npm test
)
