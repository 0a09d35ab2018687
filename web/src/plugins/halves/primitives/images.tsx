// @deepseek-ai/dsh-client-ui-attachment: stored images, fetched by the plugin's own loader.

import { useEffect, useState } from 'react'
import type { Attachment } from '../../../runtime/index.ts'
import { Modal } from '../../../ui/index.ts'

interface Shared {
  load(attachment: Attachment): Promise<string>
  labels?: { image?: string; loading?: string; loadFailed?: string }
}

export function ImageLightbox({ src, alt, onClose }: { src: string; alt: string; onClose(): void }) {
  return (
    <Modal title={alt} width={1100} onClose={onClose}>
      <img src={src} alt={alt} style={{ maxWidth: '100%' }} />
    </Modal>
  )
}

export function MessageImage({ attachment, load, labels }: Shared & { attachment: Attachment }) {
  const [{ src, problem }, setLoaded] = useState<{ src?: string; problem?: string }>({})
  const [open, setOpen] = useState(false)
  // biome-ignore lint/correctness/useExhaustiveDependencies: plugins make a new loader at each drawing
  useEffect(() => {
    let wanted = true
    load(attachment).then(
      (src) => wanted && setLoaded({ src }),
      (error) => wanted && setLoaded({ problem: String(error) }),
    )
    return () => {
      wanted = false
    }
  }, [attachment.attachmentId])
  const alt = attachment.name ?? labels?.image ?? ''
  if (!src) return <span className="faint">{problem ? (labels?.loadFailed ?? problem) : labels?.loading}</span>
  return (
    <>
      <button type="button" className="plain" onClick={() => setOpen(true)}>
        <img src={src} alt={alt} />
      </button>
      {open && <ImageLightbox src={src} alt={alt} onClose={() => setOpen(false)} />}
    </>
  )
}

export function ImageGallery({ images, align, ...shared }: Shared & { images: { attachment: Attachment }[]; align?: 'start' | 'end' }) {
  return (
    <div className="chat-images" style={{ justifyContent: align }}>
      {images.map(({ attachment }) => (
        <MessageImage key={attachment.attachmentId} attachment={attachment} {...shared} />
      ))}
    </div>
  )
}
