import './fold.css'
import { ChevronRight, type LucideIcon } from 'lucide-react'
import { type ReactNode, useState } from 'react'

interface FoldProps {
  icon: LucideIcon
  title: ReactNode
  detail?: ReactNode
  /** What follows the title, such as a status. */
  after?: ReactNode
  /** Holds until the user chooses. */
  defaultOpen?: boolean
  /** Drawn only while it is open. */
  children: ReactNode
}

/** A quiet row that opens to show more. */
export function Fold({ icon: Icon, title, detail, after, defaultOpen = false, children }: FoldProps) {
  const [chosen, setChosen] = useState<boolean>()
  const open = chosen ?? defaultOpen
  return (
    <div className="fold" data-open={open || undefined}>
      <button type="button" className="plain row fold-head" data-disclosure-row aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon aria-hidden />
        <span className="clip fold-title">{title}</span>
        {detail && <span className="clip fold-detail">{detail}</span>}
        {after}
        <ChevronRight className="fold-chevron" aria-hidden />
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  )
}
