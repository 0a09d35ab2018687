$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
[Console]::SetError([Console]::Out)
$ProgressPreference = 'SilentlyContinue'
while ($null -ne ($__dsh_line = [Console]::In.ReadLine())) {
  $__dsh_mark, $__dsh_command = $__dsh_line.Split(' ')
  $__dsh_command = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($__dsh_command))
  $global:LASTEXITCODE = 0
  $__dsh_ok = $true
  try {
    $null = [scriptblock]::Create($__dsh_command)
    $__dsh_block = [scriptblock]::Create($__dsh_command + [Environment]::NewLine * 2 + '$__dsh_ok = $?')
    do { . $__dsh_block *>&1 | Out-String -Stream -Width 160 | ForEach-Object { [Console]::Out.WriteLine($_) } } while ($false)
  } catch {
    $__dsh_ok = $false
    [Console]::Out.WriteLine($_.Exception.GetBaseException().Message)
  }
  [Console]::Out.WriteLine($__dsh_mark + $(if ($__dsh_ok) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }))
}
