// The host speaks English. These are its fixed phrases in Chinese; anything else is shown as it came.

import { locale } from './locale.ts'
import { useStore } from './store.ts'

/** A phrase that ends in a space goes on with a name, a path or the like, which stays. */
const phrases: [en: string, zh: string][] = [
  ['Read job ', '读取任务 '],
  ['Kill job ', '停止任务 '],
  ['List jobs', '列出后台任务'],
  ['Read ', '读取 '],
  ['Write ', '写入 '],
  ['Edit ', '编辑 '],
  ['Grep ', '搜索内容 '],
  ['Glob ', '查找文件 '],
  ['Fetch ', '获取网页 '],
  ['Search the web: ', '搜索网页：'],
  ['Skill ', '技能 '],
  ['Subagent: ', '子智能体：'],
  ['Workflow: ', '工作流：'],
  ['Install plugin ', '安装插件 '],
  ['Run plugin ', '运行插件 '],
  ['Update the to-do list', '更新待办'],
  ['Ask the user', '向你提问'],
  ['Workspace summary', '工作区概览'],
  ['Plan', '计划'],
  ['Carry out this plan?', '要执行这个计划吗？'],
  ['Approve', '批准'],
  ['Leave plan mode and start', '退出计划模式并开始执行'],
  ['Keep planning', '继续规划'],
  ['Standard', '标准'],
  ['Minimal', '极简'],
  ['Code', '代码'],
  ['Creator', '创造'],
  ['Every tool and plugin of the profile.', '当前配置中的全部工具和插件。'],
  ['One line of prompt, a lasting shell and a file editor.', '一行提示词、一个常驻 shell 和一个文件编辑器。'],
  ['The same tools, called from programs that the model writes.', '工具相同，但由模型编写的程序来调用。'],
  ['Writes plugins and, with your approval, runs them at once.', '编写插件，并在你批准后立即运行。'],
  ['Run with ', '申请权限 '],
  ['Replace the conversation so far with a summary', '用摘要替换到目前为止的对话'],
  ['The same as /usage', '与 /usage 相同'],
  ['Show what this session or a turn changed', '查看本会话或某一轮所做的改动'],
  ['Show or change how hard the model thinks', '查看或调整模型的思考强度'],
  ['Save this conversation as Markdown or HTML', '将对话保存为 Markdown 或 HTML'],
  ["Keep a note in this session's log", '在本会话的日志中留下备注'],
  ['Work on an objective round after round, until it is met', '围绕一个目标逐轮推进，直到完成'],
  ['List the commands', '列出所有命令'],
  ['Write an AGENTS.md for this project', '为本项目编写 AGENTS.md'],
  ['List, read or stop background jobs', '列出、读取或停止后台任务'],
  ['Repeat a prompt after each turn, or at an interval such as 5m', '在每轮结束后或按间隔（如 5m）重复一条提示'],
  ['Show the MCP servers and their state', '查看 MCP 服务器及其状态'],
  ["Show or change this session's model", '查看或更换本会话的模型'],
  ['Show or change what tools may do', '查看或调整工具的权限'],
  ['Plan first, changing nothing until you approve', '先做计划，在你批准前不做任何改动'],
  ['Show the presets, or choose one before the first message', '查看预设，或在第一条消息之前选择一个'],
  ['Name this session, or have the model name it', '为本会话命名，或让模型来命名'],
  ['Return the conversation and the files to before a turn', '将对话和文件回退到某一轮之前'],
  ['List the permission rules, or forget an approval', '列出权限规则，或撤销某项批准'],
  ["Let this project's own hooks, MCP servers and rules apply", '启用本项目自带的钩子、MCP 服务器和规则'],
  ["Show this session's tokens, cache hits, cost and context use", '查看本会话的 token、缓存命中、费用和上下文用量'],
]

/** What an error's code means. Its message, which holds the particulars, follows. */
const causes: Record<string, string | undefined> = {
  'session-not-found': '找不到该会话',
  'session-removed': '该会话已被删除',
  'session-busy': '该会话正由另一个 dsh 使用',
  'fork-unavailable': '还没有可供分叉的完整轮次',
  'queue-item-not-found': '这条消息已不在队列中',
  'workspace-not-found': '找不到该工作区',
  'workspace-invalid-path': '该路径不是可用的文件夹',
  'directory-create-failed': '无法创建文件夹',
  'directory-unreadable': '无法读取文件夹',
  'settings-conflict': '设置已在别处被修改',
  'bad-request': '请求无效',
  unavailable: '所需的插件没有运行',
  locked: '本页面依赖此插件，不能在这里修改',
  forbidden: '只能在运行 dsh 的机器上执行此操作',
  AUTH: '服务商拒绝了密钥',
  MISSING_CREDENTIAL: '尚未配置密钥',
  QUOTA: '账户余额或配额不足',
  RATE_LIMIT: '请求过于频繁',
  SERVER: '服务商出错',
  TIMEOUT: '服务商响应超时',
  TRANSPORT: '无法连接服务商',
  CONTEXT_WINDOW_EXCEEDED: '对话超出了模型的上下文长度',
}

function inChinese(text: string, whole = false) {
  const found = phrases.find(([en]) => text === en || (!whole && en.endsWith(' ') && text.startsWith(en)))
  return found ? found[1] + text.slice(found[0].length) : text
}

/** Gives a function that puts one of the host's phrases into the page's language. With whole, no mere beginning counts. */
export function usePhrase(): typeof inChinese {
  return useStore(locale, ({ active }) => active === 'zh') ? inChinese : (text: string) => text
}

/** An error of the host's, led by its cause in the page's language. */
export function explain({ code, message }: { code?: string; message: string }) {
  const cause = locale.getSnapshot().active === 'zh' && causes[code ?? '']
  return cause ? `${cause}（${message}）` : message
}
