//! Everything that a key can do, declared once. The key map, the help, the palette and the manual all read this list.

macro_rules! actions {
    ($($group:literal { $($action:ident $name:literal [$($key:literal),*] $meaning:literal;)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Action { $($($action,)*)* }

        pub const DECLARED: &[Declared] = &[
            $($(Declared { action: Action::$action, group: $group, name: $name, keys: &[$($key),*], meaning: $meaning },)*)*
        ];
    };
}

#[derive(Debug)]
pub struct Declared {
    pub action: Action,
    pub group: &'static str,
    /// As the configuration file calls it.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub meaning: &'static str,
}

actions! {
    "Model" {
        Toggle "toggle" ["space"] "switch the input on or off: for all outputs, or for the one whose column the cursor is in; fold or unfold a group";
        More "more" ["+", "="] "raise the order or setting; in a time plot, zoom in";
        Less "less" ["-"] "lower the order or setting; in a time plot, zoom out";
        Later "later" ["]"] "lengthen the delay";
        Earlier "earlier" ["["] "shorten the delay";
        ToggleAll "toggle_all" ["A"] "switch all the listed inputs on or off";
        Transform "transform" ["t"] "transform the input: difference, logarithm, smoothing";
        NextFamily "next_family" ["f"] "the next model family, or regression method";
        PreviousFamily "previous_family" ["F"] "the previous model family, or regression method";
        Centre "centre" ["c"] "centre globally, or by song";
        TakeBest "take_best" ["a"] "take the best hint";
        NextHints "next_hints" ["i"] "show hints for toggling, for orders or for delays";
        SortInputs "sort_inputs" ["O"] "list the inputs by their worth, or in groups again";
        AdoptDelays "adopt_delays" ["d"] "adopt the delays of the significant effects";
        Undo "undo" ["u"] "undo";
        Redo "redo" ["U", "ctrl-r"] "redo";
        Save "save" ["s"] "save the model in the workspace";
        SaveAs "save_as" ["S"] "save the model under a new name";
        Open "open" ["m"] "open another model, or a preset of the thesis";
    }
    "Find" {
        Search "search" ["G"] "search for a good model";
        Scan "scan" ["C"] "scan ARX orders and delays";
        Cancel "cancel" ["esc"] "leave a zoom or a filter; cancel a search, a scan or a slow fit";
        OpenSeal "open_seal" [] "open the seal, for a final score";
    }
    "Songs and raters" {
        NextSong "next_song" ["n"] "the next song";
        PreviousSong "previous_song" ["N"] "the previous song";
        Worst "worst" ["w"] "jump to the worst-fitted song and moment; again for the next worst";
        Sort "sort" ["o"] "sort the songs, the listeners or the board another way";
        LeaveOut "leave_out" ["x"] "leave the song out, or take it back; in the list of raters, the rater";
        OneListener "one_listener" ["L"] "model a single listener, or all again";
        Subset "subset" ["W"] "take the raters who have some names or attributes, or all again";
        NextMoment "next_moment" ["M"] "go to the next moment in which listeners move together, and play it";
        Play "play" ["p"] "play from the time cursor, or stop";
        Forward "forward" ["."] "move the time cursor on";
        Back "back" [","] "move the time cursor back";
        ZoomIn "zoom_in" [">"] "zoom the time axis in";
        ZoomOut "zoom_out" ["<"] "zoom the time axis out";
    }
    "Board" {
        Choose "choose" ["enter"] "restore the entry, adopt the scan's point, or make the column the target";
        Pin "pin" ["P"] "pin the entry";
        Rename "rename" ["r"] "name the entry";
        Compare "compare" ["v"] "set the entry beside the model being edited, or take it away";
    }
    "Take away" {
        ExportPlot "export_plot" ["e"] "write the plot as SVG, and its numbers as CSV";
        ExportModel "export_model" ["E"] "write the fitted model for `predict`, and as matrices";
        Report "report" ["R"] "write the HTML report";
    }
    "View" {
        NextPane "next_pane" ["tab"] "the next pane";
        PreviousPane "previous_pane" ["backtab"] "the previous pane";
        Zoom "zoom" ["z"] "give the pane the whole screen, as a picture if the terminal can; or give it back";
        PageModel "page_model" ["1"] "page: the model and its fit";
        PageExplain "page_explain" ["2"] "page: contributions and equations";
        PageRatings "page_ratings" ["3"] "page: the raters";
        PageSteps "page_steps" ["4"] "page: all step responses";
        PageDiagnose "page_diagnose" ["5"] "page: diagnostics";
        PageBoard "page_board" ["6"] "page: the board, the scan and the search";
        PageRegress "page_regress" ["7"] "page: one value per song";
        PageEffects "page_effects" ["8"] "page: the effects of the inputs that are on";
        Bands "bands" ["b"] "show or hide the model's bands";
        SongResiduals "song_residuals" ["y"] "the residual ACF of this song, or of all";
        Glyphs "glyphs" ["g"] "draw plots in Braille, blocks or ASCII";
        Theme "theme" ["T"] "the next theme";
        Notices "notices" ["!"] "how the files were read, and doubts";
    }
    "Move" {
        Up "up" ["up", "k"] "up";
        Down "down" ["down", "j"] "down";
        Left "left" ["left", "h"] "left";
        Right "right" ["right", "l"] "right";
        PageUp "page_up" ["pageup"] "a screen up";
        PageDown "page_down" ["pagedown"] "a screen down";
        First "first" ["home"] "to the first";
        Last "last" ["end"] "to the last";
        Filter "filter" ["/"] "filter the songs or the inputs";
    }
    "Program" {
        Help "help" ["?"] "how to read the screen, and this list of keys";
        Palette "palette" [":", "ctrl-p"] "search all commands";
        Suspend "suspend" ["ctrl-z"] "suspend to the shell";
        Quit "quit" ["q", "ctrl-c"] "quit; unsaved edits come back next time";
    }
}
