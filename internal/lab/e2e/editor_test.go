package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// keystrokes mends a misspelt setting as a person would, and prints what that person sees.
const keystrokes = `
local press = vim.api.nvim_input
local function say(text) io.stdout:write(text, '\n') end
local function await(what, done)
  for _ = 1, 6000 do
    if done() then return end
    coroutine.yield()
  end
  error('there is no ' .. what)
end

local person = coroutine.create(function()
  await('server', function() return vim.bo.omnifunc ~= '' end)
  press('/cores<CR>cwcoers<Esc>')
  await('diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
  for _, d in ipairs(vim.diagnostic.get(0)) do
    say(vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1] .. ': ' .. d.message)
  end

  press('Score<C-x><C-o>')
  await('completion', function() return vim.fn.getline('.'):find('cores') end)
  press((vim.fn.pumvisible() == 1 and '<C-y>' or '') .. '6<Esc>')
  await('end of the diagnostic', function() return #vim.diagnostic.get(0) == 0 and vim.fn.mode() == 'n' end)
  say(vim.trim(vim.fn.getline('.')))

  press(':lua vim.lsp.buf.format({ timeout_ms = 60000 })<CR>:silent write<CR>^K')
  await('hover', function() return vim.b.lsp_floating_preview end)
  say(table.concat(vim.api.nvim_buf_get_lines(vim.fn.winbufnr(vim.b.lsp_floating_preview), 0, -1, false), '\n'))
  press(':qall<CR>')
end)

-- Neovim takes the keys between two turns of the person.
local function turn()
  local ok, problem = coroutine.resume(person)
  if not ok then
    say(problem .. ' at ' .. vim.fn.getline('.'))
    os.exit(1)
  elseif coroutine.status(person) ~= 'dead' then
    vim.defer_fn(turn, 10)
  end
end
turn()
`

func TestNeovimAsTheManualSetsItUp(t *testing.T) {
	t.Parallel()
	nvim, sh := toolIn(t, "desk", "nvim"), readmeSpec(t)
	before := sh.read("cluster.hcl")
	sh.write("init.lua", examples("docs/editors.md")["lua"][0])
	sh.write("keystrokes.lua", keystrokes)
	home := t.TempDir()
	sh = sh.with("PATH="+filepath.Dir(talosgen(t))+string(os.PathListSeparator)+os.Getenv("PATH"),
		"XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "XDG_STATE_HOME="+home, "XDG_CACHE_HOME="+home)
	seen := sh.run(nvim, "--headless", "-u", "init.lua", "-S", "keystrokes.lua", "cluster.hcl").stdout
	contains(t, seen, `coers: Unknown setting. There is no "coers" in the workers block. Did you mean "cores"?`, "\ncores = 6\n", "CPU cores per socket.")
	if diff := cmp.Diff(strings.Replace(before, "cores    = 4", "cores    = 6", 1), sh.read("cluster.hcl")); diff != "" {
		t.Errorf("the saved spec (-want +got):\n%s", diff)
	}
}

// VS Code is not at hand, so this shows only that its settings are JSON, and name a command that answers.
func TestTheSettingsForVSCodeStartTheServer(t *testing.T) {
	t.Parallel()
	settings := decode[struct {
		Command   string   `json:"glspc.server.command"`
		Arguments []string `json:"glspc.server.commandArguments"`
	}](t, examples("docs/editors.md")["json"][0])
	cmd := newShell(t).command(filepath.Join(filepath.Dir(talosgen(t)), settings.Command), settings.Arguments...)
	cmd.Stdin = strings.NewReader("Content-Length: 42\r\n\r\n" + `{"id":1,"method":"initialize","params":{}}`)
	contains(t, string(must(cmd.Output())), `"hoverProvider":true`)
}

func TestFmtAgreesWithTofu(t *testing.T) {
	t.Parallel()
	tofu, sh, padding := tool(t, "tofu"), newShell(t), regexp.MustCompile(` += +`)
	for _, path := range must(filepath.Glob(inRepository("golden/*/cluster.hcl"))) {
		messy := padding.ReplaceAllString(string(must(os.ReadFile(path))), "=")
		sh.write("cluster.hcl", messy)
		sh.write("cluster.tf", messy)
		contains(t, sh.run(talosgen(t), "fmt").stdout, "cluster.hcl")
		sh.run(tofu, "fmt", "cluster.tf")
		if diff := cmp.Diff(sh.read("cluster.tf"), sh.read("cluster.hcl")); diff != "" {
			t.Errorf("%s (-tofu +talosgen):\n%s", path, diff)
		}
	}
}
