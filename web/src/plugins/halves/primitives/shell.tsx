// Parts of the page's frame. Where DeepSeek Harness has its brand, these have dsh's mark.

import type { ReactNode } from 'react'
import { texts } from '../../../runtime/index.ts'
import { Mark } from '../../sidebar/index.tsx'

const useText = texts({ lost: ['The connection is lost. Trying again…', '连接中断，正在重试…'] })

type MarkProps = { size?: number; className?: string; children?: ReactNode }

export const FishLogo = ({ size = 24, className = '', children }: MarkProps) => (
  <span className={`given-mark ${className}`}>
    <Mark size={size} />
    {children}
  </span>
)

export const BrandWordmark = (props: MarkProps) => <FishLogo {...props}>dsh</FishLogo>

export const OnboardingSurface = ({ children }: { children: ReactNode }) => <div className="given-surface">{children}</div>

export function ConnectionBanner({ reconnecting, label }: { reconnecting: boolean; label?: string }) {
  const t = useText()
  return (
    reconnecting && (
      <div className="notice" role="status">
        {label ?? t('lost')}
      </div>
    )
  )
}
