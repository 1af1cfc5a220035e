npm run test:package
