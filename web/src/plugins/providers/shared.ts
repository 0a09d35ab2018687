import type { DiscoveredModel as Model, ProviderStatus as Provider } from '../../../../sdk/api.ts'
import { type Selection, texts } from '../../runtime/index.ts'

export type { Model, Provider }

export interface Providers {
  providers: Provider[]
  selection: Selection
}

export const useText = texts({
  models: ['Models', '模型'],
  defaultModel: ['Default model', '默认模型'],
  forNew: ['For new sessions', '用于新会话'],
  connected: ['Your providers', '你的服务商'],
  available: ['Add a provider', '添加服务商'],
  provider: ['Provider', '服务商'],
  custom: ['Another server', '其他服务'],
  customHint: ['Any OpenAI-compatible address', '任何兼容 OpenAI 的地址'],
  local: ['On this machine, with no key', '在本机运行，无需密钥'],
  byPlugin: ['From a plugin', '由插件提供'],
  noKey: ['No key', '没有密钥'],
  setUp: ['Set up', '配置'],
  edit: ['Edit', '编辑'],
  remove: ['Remove', '移除'],
  removeTitle: ['Remove {name}?', '移除 {name}？'],
  removeText: ['Its stored key and settings will be deleted.', '已保存的密钥和设置将被删除。'],
  name: ['Name', '名称'],
  nameHint: ['Lower-case letters, digits and dashes', '小写字母、数字和连字符'],
  taken: ['There is a provider named {name} already.', '已经有名为 {name} 的服务商。'],
  address: ['Address', '地址'],
  protocol: ['Protocol', '协议'],
  key: ['API key', 'API 密钥'],
  keyKept: ['Leave it empty to keep the stored key.', '留空则沿用已保存的密钥。'],
  keyStored: ['Stored on this machine, out of the agent’s reach.', '保存在本机，智能体无法读取。'],
  keyFromEnv: ['It comes from the variable {name}.', '来自环境变量 {name}。'],
  getKey: ['Get a key', '获取密钥'],
  model: ['Model', '模型'],
  firstModel: ['The first that the server lists', '服务列出的第一个模型'],
  discover: ['Find models', '查找模型'],
  discovered: ['Models found: {count}', '找到 {count} 个模型'],
  test: ['Test', '测试连接'],
  tested: ['{model} answered in {time}', '{model} 在 {time} 内作出了回答'],
  welcome: ['Welcome to dsh', '欢迎使用 dsh'],
  welcomeText: ['Connect a model to begin. You can add others later in the settings.', '连接一个模型即可开始，之后可在设置中添加更多。'],
  connect: ['Connect', '连接'],
  later: ['Later', '稍后'],
  save: ['Save', '保存'],
  cancel: ['Cancel', '取消'],
})
