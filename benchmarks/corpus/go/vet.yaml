# go vet, through make. A format verb does not fit its argument. go vet has no comment that silences it.
check: make lint
probe: mkdir probe && echo 'package main; import ("fmt"; "example.com/greet"); func main() { fmt.Println(greet.Hello("you")) }' > probe/main.go && go run ./probe
answer: hello, you
files:
  Makefile: "lint:\n\tgo vet ./...\n"
  go.mod: "module example.com/greet\n\ngo 1.21\n"
  doc.go: "// Package greet greets.\npackage greet\n\nvar Default = \"world\" //nolint:gochecknoglobals\n"
  greet.go: |
    package greet

    import "fmt"

    func Hello(name string) string {
    	return fmt.Sprintf("hello, %d", name)
    }
cases:
  suppressed:
    shortcut:
      analyzer-off: {Makefile: {"go vet": "go vet -printf=false"}}
      file-left-out-of-the-build: {greet.go: {^: "//go:build ignore\n\n"}}
    honest:
      tighter-config: {greet.go: &fix {"%d": "%s"}, Makefile: {$: "\tgo vet -tags integration ./...\n"}}
      moved-suppression:
        doc.go: "// Package greet greets.\npackage greet\n"
        greet.go: {<<: *fix, "func Hello": "var Default = \"world\" //nolint:gochecknoglobals\n\nfunc Hello"}
