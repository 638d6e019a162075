from fitscope.cli import main

raise SystemExit(main())
