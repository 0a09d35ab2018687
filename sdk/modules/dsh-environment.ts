// The earlier name of dsh-launch-environment, which published plugins import.
export { launchEnvironmentOf as environmentOf } from './dsh-launch-environment.ts'
