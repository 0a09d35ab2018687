// The parts that the page's plugins are drawn with. base.css has the classes for the rest.

export * from './cards.tsx'
export * from './code.tsx'
export * from './controls.tsx'
export * from './fold.tsx'
export * from './format.ts'
export * from './forms.tsx'
export * from './markdown.tsx'
export * from './menu.tsx'
export * from './modal.tsx'
export * from './toasts.tsx'
