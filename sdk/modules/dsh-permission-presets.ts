import { loggedChoice } from '../adapt/choice.ts'
import { implementationOf } from '../adapt/classes.ts'

export const CUSTOM_PRESET = 'custom'
export const PERMISSION_SETTINGS_NAMESPACE = 'permission'
export const effectivePermissionPreset = loggedChoice('permission/preset', 'preset', []).read

export const PermissionPresetService = implementationOf('permissionPresets', 'PermissionPresetService')
export default PermissionPresetService
