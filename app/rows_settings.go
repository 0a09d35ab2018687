package app

var settingsRows = rows{}
