npm ci && npm test || exit
npm run lint
npm run typecheck
npm run docs -- --check
