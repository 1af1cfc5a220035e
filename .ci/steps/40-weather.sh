# The HTTP client's tests make their own certificates.
need_packages openssl

# Where replies recorded from the real providers lie beside the project, test/toolsets/weather/recorded.test.ts reads them.
if [ -d ../shared/weather/replies ]; then
  WEATHER_REPLIES=$(realpath ../shared/weather/replies)
  export WEATHER_REPLIES
else
  echo 'No recorded weather replies are here, so their tests are skipped.'
fi
