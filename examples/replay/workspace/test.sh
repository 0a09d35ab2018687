got=$(sh greet.sh world)
if [ "$got" = "Hello, world!" ]; then echo ok; else echo "wrong greeting: $got"; exit 1; fi
