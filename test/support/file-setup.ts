// Code that a test calls in process sees the same clean environment as a child process.
import { hermeticEnv, temporaryFolder } from './environment.ts';

for (const name of Object.keys(process.env)) {
  if (!/^(VITEST|NODE_ENV$|NODE_V8_COVERAGE$)/.test(name)) delete process.env[name];
}
Object.assign(process.env, hermeticEnv(temporaryFolder()));
// For the tests' own clients. A sandbox leaves it out, so the CLI still has to silence that warning itself.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
