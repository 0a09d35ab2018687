// A value as a tree. A branch is drawn only once it has been opened.

import { useState } from 'react'
import { CopyButton } from '../../../ui/index.ts'

interface BranchProps {
  name?: string
  value: unknown
  opened?: boolean
}

function Branch({ name, value, opened = false }: BranchProps) {
  const [open, setOpen] = useState(opened)
  const key = name !== undefined && <span className="faint">{name}: </span>
  const entries = typeof value === 'object' && value ? Object.entries(value) : []
  if (entries.length === 0)
    return (
      <div className="given-leaf">
        {key}
        <span data-type={typeof value}>
          {typeof value === 'string' || typeof value === 'object' ? JSON.stringify(value) : String(value)}
        </span>
      </div>
    )
  return (
    <details open={open} onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}>
      <summary>
        {key}
        {Array.isArray(value) ? `[${entries.length}]` : `{${entries.length}}`}
      </summary>
      {open && entries.map(([name, inner]) => <Branch key={name} name={name} value={inner} />)}
    </details>
  )
}

interface TreeProps {
  data: unknown
  label?: string
  className?: string
  copyable?: boolean
  expandTopLevel?: boolean
}

export function JsonTree({ data, label = 'JSON', className = '', copyable = true, expandTopLevel = true }: TreeProps) {
  return (
    <figure className={`given-json mono ${className}`} aria-label={label}>
      <Branch value={data} opened={expandTopLevel} />
      {copyable && <CopyButton text={JSON.stringify(data, null, 2)} />}
    </figure>
  )
}
