-- Drives a headless Neovim in a copy of testdata/example. ci/integration.sh starts it.

local function until_true(what, condition)
  assert(vim.wait(20000, condition, 20), 'timed out waiting for ' .. what)
end

local function shows(buffer, rule)
  return vim.iter(vim.diagnostic.get(buffer)):any(function(it) return it.code == rule end)
end

local function scenario()
  vim.cmd.edit('apps/web/prod/resize.yaml')
  local patch = vim.api.nvim_get_current_buf()
  until_true('the conflict', function() return shows(patch, 'hpa-conflict') end)

  vim.cmd.split('apps/web/base/hpa.yaml')
  vim.cmd('%s/kind: Deployment/kind: StatefulSet/')
  until_true('the unsaved HPA to clear the other file', function() return not shows(patch, 'hpa-conflict') end)
  vim.cmd.undo()
  until_true('the conflict to return', function() return shows(patch, 'hpa-conflict') end)

  vim.api.nvim_set_current_buf(patch)
  vim.api.nvim_buf_set_lines(patch, 5, 7, true, { '  updatePolicy: {é𝄞: 1, updateMode: Auto}' })
  until_true('the deprecated mode', function() return shows(patch, 'update-mode-auto') end)
  vim.api.nvim_win_set_cursor(0, { 6, 0 })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
  until_true('the quick fix', function()
    return vim.api.nvim_get_current_line() == '  updatePolicy: {é𝄞: 1, updateMode: Recreate}'
  end)

  vim.api.nvim_buf_set_lines(patch, -1, -1, true, { '  resourcePolicy: {containerPolicies: [{containerName: ' })
  local place = { textDocument = { uri = vim.uri_from_bufnr(patch) }, position = { line = 6, character = 55 } }
  local _, answer = next(vim.lsp.buf_request_sync(patch, 'textDocument/completion', place, 20000))
  assert(answer.result[1].label == 'app', 'the container of the base was not offered')
end

local ok, problem = pcall(scenario)
print(ok and 'all seen' or problem)
vim.cmd(ok and 'qall!' or 'cquit')
