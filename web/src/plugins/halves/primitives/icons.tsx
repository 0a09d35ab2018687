import * as lucide from 'lucide-react'

// A name ends with the icon's size.
const drawings = {
  NewChatOutline16: lucide.SquarePen,
  SearchOutline16: lucide.Search,
  GlobeOutline14: lucide.Globe,
  SettingsOutline14: lucide.Settings,
  SettingsOutline16: lucide.Settings,
  PanelLeftOutline16: lucide.PanelLeft,
  EllipsisOutline16: lucide.Ellipsis,
  PlusOutline16: lucide.Plus,
  CheckOutline16: lucide.Check,
  CheckOutline14: lucide.Check,
  BranchOutline16: lucide.GitBranch,
  ChevronDownOutline14: lucide.ChevronDown,
  ChevronLeftOutline14: lucide.ChevronLeft,
  ChevronRightOutline14: lucide.ChevronRight,
  TriangleRightFill14: lucide.Play,
  ChevronUpOutline14: lucide.ChevronUp,
  CloseOutline16: lucide.X,
  CloseFill14: lucide.X,
  CopyOutline16: lucide.Copy,
  RefreshOutline16: lucide.RefreshCw,
  RefreshOutline14: lucide.RefreshCw,
  LikeOutline16: lucide.ThumbsUp,
  LikeFill16: lucide.ThumbsUp,
  DislikeOutline16: lucide.ThumbsDown,
  DislikeFill16: lucide.ThumbsDown,
  ShareOutline16: lucide.Share,
  EditOutline16: lucide.Pencil,
  ThinkOutline14: lucide.Brain,
  ThinkOutline16: lucide.Brain,
  AgentPresetOutline16: lucide.Bot,
  BrowseOutline16: lucide.FileText,
  LinkOutline14: lucide.Link,
  LinkOutline16: lucide.Link,
  RightUpOutline14: lucide.ArrowUpRight,
  RightUpOutline16: lucide.ArrowUpRight,
  EnhanceOutline16: lucide.WandSparkles,
  TrashOutline16: lucide.Trash2,
  WarningOutline16: lucide.TriangleAlert,
  UserOutline16: lucide.User,
  SendOutline16: lucide.ArrowUp,
  StopFill16: lucide.Square,
  PaperclipOutline16: lucide.Paperclip,
  LoadingOutline16: lucide.LoaderCircle,
  DownloadOutline16: lucide.Download,
  PlayOutline16: lucide.Play,
  PauseOutline16: lucide.Pause,
  FullscreenOutline16: lucide.Maximize,
  CodeOutline16: lucide.Code,
  CordisPluginOutline14: lucide.Puzzle,
  ApiOutline14: lucide.Braces,
  PersonalizationOutline16: lucide.SlidersHorizontal,
  ProjectAddOutline16: lucide.FolderPlus,
  FolderOpenOutline16: lucide.FolderOpen,
  FolderOpen16: lucide.FolderOpen,
  FolderClose16: lucide.Folder,
  TreeCorner8x10: lucide.CornerDownRight,
  LightOutline16: lucide.Sun,
  DarkOutline16: lucide.Moon,
  FollowsystemOutline16: lucide.Monitor,
  DataOutline16: lucide.Database,
  SendOutline14: lucide.ArrowUp,
  QueueOutline14: lucide.ListOrdered,
  ChecklistOutline14: lucide.ListChecks,
  ListPenOutline16: lucide.NotebookPen,
  GoalOutline16: lucide.Target,
  Sparkle16: lucide.Sparkles,
  InspectOutline12: lucide.ScanSearch,
  SkillOutline16: lucide.BookOpen,
  QuestionOutline14: lucide.CircleQuestionMark,
  ArchiveOutline20: lucide.Archive,
}

export const icons = Object.fromEntries(
  Object.entries(drawings).map(([name, Drawing]) => {
    const usual = Number(/\d+$/.exec(name))
    // biome-ignore lint/correctness/noComponentHookFactories: each icon is made once
    const Icon = ({ size = usual, className }: { size?: number; className?: string }) => (
      <Drawing
        className={className}
        style={{ width: size, height: size }}
        fill={/^(?!Close).*Fill/.test(name) ? 'currentColor' : 'none'}
        aria-hidden
      />
    )
    return [`Icon${name}`, Icon]
  }),
)
