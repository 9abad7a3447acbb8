export { corporateNetwork } from './corporate-network.ts';
export { encrypting } from './encryption.ts';
export { hermeticEnv, outsideEnv, temporaryFolder } from './environment.ts';
export { serve } from './http-server.ts';
export { useMoto } from './moto.ts';
export { describeWith, programPath } from './programs.ts';
export {
  cliArguments,
  cliPath,
  sandbox,
  type Files,
  type RunOptions,
  type RunResult,
  type Sandbox,
} from './sandbox.ts';
